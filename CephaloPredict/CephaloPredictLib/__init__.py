"""All that touches Slicer or Qt. Imports run one way: study > panel > steps > scene.

The worker process imports this package, so this file imports nothing.
"""
