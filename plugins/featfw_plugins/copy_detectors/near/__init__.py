"""Near copies: photos that were resized, edited or cropped from one another, or shot in a burst.

No single distance tells copies from look-alikes, so pairs are proposed cheaply and then confirmed
by laying one picture on the other. In the order of the work:

- `sketch` and `keypoints` reduce each photo to a sketch;
- `proposals` finds the photos whose keypoints resemble each other;
- `matching` guesses how one of a pair lies on the other, and `alignment` refines the guess;
- `agreement` measures how well the two then agree;
- `grouping` turns the confirmed links into groups.
"""
