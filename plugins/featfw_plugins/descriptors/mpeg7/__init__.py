"""Five descriptors of MPEG-7 Visual, which give the standard's integer codes."""
