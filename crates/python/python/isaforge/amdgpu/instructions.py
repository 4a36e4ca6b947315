"""A class for each AMDGPU instruction. Each is made when it is first named."""
