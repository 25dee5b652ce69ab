<mujoco model="arm">
  <statistic center="0 0 0.3" extent="0.8"/>
  <visual>
    <global elevation="-25"/>
    <quality shadowsize="256" numslices="12" numstacks="6"/>
  </visual>
  <worldbody>
    <light pos="0.5 -0.5 2" dir="-0.2 0.2 -1"/>
    <camera name="above" pos="0 0 1.5"/>
    <geom name="floor" type="plane" size="2 2 1" rgba="0.5 0.6 0.7 1"/>
    <geom name="block" type="box" pos="0.35 0 0.06" size="0.06 0.06 0.06" rgba="0.2 0.8 0.3 1"/>
    <body pos="0 0 0.08">
      <joint axis="0 0 1"/>
      <joint axis="0 1 0"/>
      <geom type="capsule" fromto="0 0 0 0 0 0.3" size="0.05" rgba="0.9 0.5 0.1 1"/>
      <body pos="0 0 0.3">
        <joint axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 0.25 0 0.15" size="0.04" rgba="0.9 0.8 0.2 1"/>
        <site pos="0.3 0 0.18" size="0.04" rgba="1 0 0 1"/>
      </body>
    </body>
  </worldbody>
</mujoco>
