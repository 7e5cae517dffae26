"""Simulated families of long DNA sequences, with their true alignments."""

import random
from itertools import count

# A base, with a number that it shares with the bases descended from the same one.
Sites = list[tuple[int, str]]

KINDS = ("plain", "long gaps", "fragments", "repeats")


class Simulation:
    """Ten sequences on a random tree, with one short gap for ten substitutions."""

    def __init__(self, kind: str, seed: int) -> None:
        self.kind, self.rng, self.numbers = kind, random.Random(seed), count()

    def new_sites(self, length: int) -> Sites:
        return [(next(self.numbers), base) for base in self.rng.choices("ACGT", k=length)]

    def copy_of(self, sites: Sites) -> Sites:
        return [(next(self.numbers), base) for _, base in sites]

    def mutated(self, sites: Sites, distance: float) -> Sites:
        rng, child, deleting = self.rng, [], 0
        for number, base in sites:
            if rng.random() < distance / 10:
                length = 1 + int(rng.expovariate(0.4))
                if rng.random() < 0.5:
                    deleting = length
                else:
                    child += self.new_sites(length)
            if deleting:
                deleting -= 1
            elif rng.random() < distance:
                child.append((number, rng.choice("ACGT".replace(base, ""))))
            else:
                child.append((number, base))
        return child

    def with_long_gap(self, sites: Sites) -> Sites:
        """A deletion or an insertion, which among repeats is a tandem duplication."""
        length = self.rng.randint(len(sites) // 50, len(sites) // 6)
        at = self.rng.randrange(len(sites) - length)
        if self.rng.random() < 0.5:
            return sites[:at] + sites[at + length :]
        if self.kind == "repeats":
            return sites[:at] + self.mutated(self.copy_of(sites[at : at + length]), 0.05) + sites[at:]
        return sites[:at] + self.new_sites(length) + sites[at:]

    def descendants(self, sites: Sites, leaves: int, height: float) -> list[Sites]:
        if self.kind in ("long gaps", "repeats") and self.rng.random() < 0.3:
            sites = self.with_long_gap(sites)
        if leaves == 1:
            return [self.mutated(sites, height)]
        left, family = self.rng.randint(1, leaves - 1), []
        for part in (left, leaves - left):
            branch = height * self.rng.uniform(0.2, 0.6)
            family += self.descendants(self.mutated(sites, branch), part, height - branch)
        return family

    def family(self, length: int, height: float) -> list[Sites]:
        """`height` is the substitutions a site from the root to each sequence."""
        root = self.new_sites(length)
        if self.kind == "repeats":
            unit = self.new_sites(150)
            for at in range(100, length - 150, 400):
                root[at : at + 150] = self.mutated(self.copy_of(unit), 0.05)
        family = self.descendants(root, 10, height)
        if self.kind == "fragments":
            for row in self.rng.sample(range(10), 4):
                kept = self.rng.randint(length // 5, length // 2)
                at = self.rng.randrange(len(family[row]) - kept)
                family[row] = family[row][at : at + kept]
        return family
