from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from lcsqs.restriction_tree import OUTSIDE, Box, build_restriction_tree, find_child_edge

limits = st.lists(st.integers(0, 3), max_size=4).map(tuple)
boxes = st.builds(Box, st.integers(0, 7), limits, st.integers(0, 1))


def is_in_box(box, coordinates):
    padded = [*box.limits, *[box.tail] * len(coordinates)]
    return sum(coordinates) <= box.total and all(c <= a for c, a in zip(coordinates, padded))


def is_in_tree(tree, coordinates):
    vertex = total = 0
    for coordinate in coordinates:
        edge = find_child_edge.py_func(tree, vertex, coordinate, total)
        if edge == OUTSIDE:
            return False
        vertex, total = tree.heads[edge], total + coordinate
    return True


@given(st.lists(boxes, min_size=1, max_size=5))
def test_restriction_tree_is_the_union_of_its_boxes(union):
    tree = build_restriction_tree(union)
    for coordinates in product(range(5), range(4), range(4), range(4), range(3)):
        assert is_in_tree(tree, coordinates) == any(is_in_box(box, coordinates) for box in union)


def test_equal_subtrees_are_shared():
    tree = build_restriction_tree([Box(9, (2,) * 50), Box(5, (3,) * 50)])
    assert len(tree.max_coordinates) < 6 * 50
