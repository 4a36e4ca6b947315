"""A class for each R600 instruction. Each is made when it is first named."""
