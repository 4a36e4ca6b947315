"""A class for each SPIR-V instruction. Each is made when it is first named."""
