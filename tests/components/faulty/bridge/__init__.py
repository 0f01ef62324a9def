"""A package with a bridge needs an adapter. The recipe runs data/fake.py instead."""
