kernel void scale(global float *data) {
    for (int left = rounds; left >= 0; left--)
        *data += *data;
}
