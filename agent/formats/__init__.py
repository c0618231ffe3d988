"""How text files, notebooks, images and web pages are put before a model."""
