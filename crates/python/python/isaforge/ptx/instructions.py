"""A class for each PTX instruction. Each is made when it is first named."""
