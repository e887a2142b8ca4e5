"""Networks: trained with JAX, which only `training` imports, and scored with NumPy."""
