"""From a file, a PIL image or an array to the pixels that descriptors see."""
