"""From pictures to their regions: masks, boxes, tiles and segmenters."""
