"""From pipelines and a data set to results."""
