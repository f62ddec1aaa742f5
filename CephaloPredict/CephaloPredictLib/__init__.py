"""All that touches Slicer or Qt. Imports run one way: study > panel > watcher > steps > scene.

The worker process imports `worker` and `tasks`, so neither they nor this file import anything of Slicer's.
"""
