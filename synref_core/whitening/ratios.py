def whitened_r3(*a):
    return None
