"""Charts as positions in percent. A template draws them as SVG that needs no script."""
