/* A stand-in for a system library that Wine 8 lacks. Rust's standard library, and so the regress
   wheel, takes its random bytes from ProcessPrng. wine.sh builds it. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size)
{
    return RtlGenRandom(data, (ULONG)size);
}
