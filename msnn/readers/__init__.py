"""People's own files: graphs, photos, recordings and folders of them."""
