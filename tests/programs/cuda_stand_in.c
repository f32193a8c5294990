/* The one function of CUDA's driver that the recorder calls. It says that all memory is a GPU's. */
int cuPointerGetAttribute(void *answer, int attribute, unsigned long long address);

int cuPointerGetAttribute(void *answer, int attribute, unsigned long long address)
{
    *(unsigned *)answer = 2;
    return attribute == 2 && address ? 0 : 1;
}
