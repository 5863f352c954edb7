"""Signal code: plain functions over float32 arrays of 16 kHz audio, with a frame every 10 ms.

Results have a column for each frame, so that inner loops run along time and use vector instructions.
A frame's values never depend on which other frames are computed with it.
"""
