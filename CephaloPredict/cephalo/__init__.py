"""Cephalometry from a head CT or a lateral radiograph."""
