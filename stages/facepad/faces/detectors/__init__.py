"""Face detectors. Each module has `detect(image, window, min_score)`.

It looks inside one square window of the image, and yields the faces that it sees there with their scores: once,
or once for each of its models, the cheapest first.
"""
