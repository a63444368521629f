from training.common.jsonfile import read_rows
from training.common.llava import Sample


def read_samples(path):
    return [row.parse(Sample) for row in read_rows(path)]
