"""The backend of Dask workers. Only `on_cluster` loads Dask."""
