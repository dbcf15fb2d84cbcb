"""From a data set to a pretrained model's rows: its template, its ids, a loss mask and best fit."""
