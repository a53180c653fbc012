"""Serial arms of any number of joints, as URDF text."""

AXES = {"x": "1 0 0", "y": "0 1 0", "z": "0 0 1"}


def arm_urdf(axes, up=True):
    """One joint for each letter of `axes`. Links point up or forward, and shrink toward the tip."""
    parts = ['<robot name="arm">', '<link name="link0"/>']
    along = "0.02 0.01 {}" if up else "{} 0 0"
    for index, axis in enumerate(axes):
        mass, length = 4.0 * 0.75**index, 0.4 * 0.85**index
        inertia = mass * length**2 / 12
        parts.append(f"""
<link name="link{index + 1}"><inertial>
  <origin xyz="{along.format(length / 2)}"/><mass value="{mass}"/>
  <inertia ixx="{inertia}" iyy="{inertia}" izz="{inertia / 2}" ixy="0" ixz="0" iyz="0"/>
</inertial></link>
<joint name="joint{index + 1}" type="revolute">
  <parent link="link{index}"/><child link="link{index + 1}"/>
  <origin xyz="{along.format(length / 0.85)}"/><axis xyz="{AXES[axis]}"/>
  <limit lower="-3" upper="3" velocity="4" effort="200"/>
</joint>""")
    return "\n".join([*parts, "</robot>"])
