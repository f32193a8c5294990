! Each rank sends 100 doubles to the next, twice, and joins one reduction. The macro BINDING picks
! mpif.h (77), the mpi module (90) or the mpi_f08 module (2008).
program ring
#if BINDING == 2008
    use mpi_f08
#elif BINDING == 90
    use mpi
#endif
    implicit none
#if BINDING == 77
    include 'mpif.h'
#endif
#if BINDING == 2008
    type(MPI_Comm) :: copy
    type(MPI_Request) :: requests(2)
#else
    integer :: copy, requests(2)
#endif
    integer :: rank, ranks, failure, lap, total
    double precision, asynchronous :: sent(100), received(100)

    call MPI_Init(failure)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, failure)
    call MPI_Comm_rank(copy, rank, failure)
    call MPI_Comm_size(copy, ranks, failure)
    sent = rank
    do lap = 1, 2
        call MPI_Irecv(received, 100, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, &
                       requests(1), failure)
        call MPI_Isend(sent, 100, MPI_DOUBLE_PRECISION, mod(rank + 1, ranks), lap, copy, &
                       requests(2), failure)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, failure)
    end do
    call MPI_Allreduce(int(received(100)), total, 1, MPI_INTEGER, MPI_SUM, copy, failure)
    if (rank == 0) print '(a, i0)', 'total ', total
    call MPI_Finalize(failure)
end program ring
