# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""VTK on a pbuffer that is resized: an opaque cone behind a translucent sphere."""

import os
import re
import sys

os.environ["VTK_DEFAULT_OPENGL_WINDOW"] = "vtkEGLRenderWindow"

import vtkmodules.vtkRenderingOpenGL2  # noqa: F401
from vtkmodules import vtkRenderingCore as core
from vtkmodules.vtkFiltersSources import vtkConeSource, vtkSphereSource
from vtkmodules.vtkIOImage import vtkPNGWriter


def make_actor(source, color, opacity):
    mapper = core.vtkPolyDataMapper()
    mapper.SetInputConnection(source.GetOutputPort())
    actor = core.vtkActor(mapper=mapper)
    actor.GetProperty().SetColor(color)
    actor.GetProperty().SetOpacity(opacity)
    return actor


cone = vtkConeSource(resolution=12)
sphere = vtkSphereSource(center=(0.2, 0.2, 0.5), radius=0.3)
renderer = core.vtkRenderer(background=(0.1, 0.1, 0.2))
renderer.AddActor(make_actor(cone, (1, 0.5, 0.2), 1))
renderer.AddActor(make_actor(sphere, (0.2, 0.8, 1), 0.5))

window = core.vtkRenderWindow(multi_samples=4)
window.AddRenderer(renderer)
for size in ((64, 64), (160, 120)):
    window.SetSize(size)
    window.Render()

print("RENDERER:", re.findall("renderer string: +(.*)", window.ReportCapabilities())[0])

picture = core.vtkWindowToImageFilter()
picture.SetInput(window)
writer = vtkPNGWriter(file_name=sys.argv[-1])
writer.SetInputConnection(picture.GetOutputPort())
writer.Write()
