"""A level compass among iron, whose truth is known. Headings are in degrees."""

import numpy as np

FIELD = 200
HARD_IRON = np.array([-340, 124])
SOFT_IRON = np.array([[1.13, 0.08], [0.08, 0.89]])


def turns(circles):
    return np.linspace(0, 360 * circles, round(150 * abs(circles)), endpoint=False)


def readings(headings, noise=2, seed=0):
    angles = np.radians(headings)
    exact = FIELD * np.c_[np.cos(angles), np.sin(angles)] @ SOFT_IRON + HARD_IRON
    return np.random.default_rng(seed).normal(exact, noise)


def worst_heading(model):
    headings = turns(1)
    x, y = np.transpose([model.predict(row) for row in readings(headings, noise=0)])
    return np.abs((np.degrees(np.arctan2(y, x)) - headings + 180) % 360 - 180).max()
