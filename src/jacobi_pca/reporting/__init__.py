"""From a fit and its rows to one HTML page: `page.render`.

`summary` needs only NumPy, and serves the terminal too.
"""
