<!-- Two robot arms over a table, made of about 30,000 mesh faces. -->
<mujoco model="arms">
  <statistic center="0 0 0.35" extent="0.9"/>
  <visual>
    <global azimuth="110" elevation="-22"/>
  </visual>
  <asset>
    <texture name="wood" type="2d" builtin="checker" width="256" height="256"
             rgb1="0.55 0.4 0.26" rgb2="0.5 0.35 0.22"/>
    <material name="table" texture="wood" texrepeat="6 6"/>
    <mesh name="link" builtin="supersphere" params="32 0.8 0.4" scale="0.035 0.035 0.14"/>
    <mesh name="joint" builtin="supertorus" params="28 0.5 0.6 1" scale="0.04 0.04 0.06"/>
  </asset>
  <default>
    <geom type="mesh" contype="0" conaffinity="0"/>
    <default class="link">
      <geom mesh="link" pos="0 0 0.13" rgba="0.9 0.9 0.92 1"/>
    </default>
    <default class="joint">
      <geom mesh="joint" euler="90 0 0" rgba="0.95 0.45 0.1 1"/>
    </default>
  </default>
  <worldbody>
    <light pos="0.5 -0.6 2" dir="-0.25 0.3 -1"/>
    <geom type="plane" size="1.2 1.2 0.1" material="table"/>
    <geom type="box" size="0.04 0.04 0.04" pos="0 0 0.04" rgba="0.2 0.5 0.9 1"/>
    <replicate count="2" euler="0 0 180">
      <body pos="-0.55 0 0.04">
        <geom class="joint"/>
        <geom class="link"/>
        <body pos="0 0 0.26" euler="0 25 0">
          <geom class="joint"/>
          <geom class="link"/>
          <body pos="0 0 0.26" euler="0 65 0">
            <geom class="joint"/>
            <geom class="link"/>
            <body pos="0 0 0.26" euler="0 70 0">
              <geom class="joint"/>
              <geom class="link"/>
            </body>
          </body>
        </body>
      </body>
    </replicate>
  </worldbody>
</mujoco>
