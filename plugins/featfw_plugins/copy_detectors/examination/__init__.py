"""What `featfw duplicates` says of the groups that `near` has found.

The search compares tiny grey thumbnails, and errs towards joining. Before anyone deletes a file,
each group is examined in the files' own pixels:

- `templates` parts documents and products that only look alike;
- `best` chooses the photo to keep;
- `relations` says how each of the others relates to it, and `residual` confirms a same picture.
"""
