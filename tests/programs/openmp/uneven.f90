! A loop whose second iteration takes longer, in a module, and a lock.
module solver
    use omp_lib
    implicit none
    integer(omp_lock_kind) :: lock
    integer :: total = 0
contains
    subroutine guilty()
        double precision :: start
        start = omp_get_wtime()
        do while (omp_get_wtime() < start + 0.15d0)
        end do
    end subroutine

    subroutine sweep()
        integer :: i
        !$omp parallel do num_threads(2)
        do i = 1, 2
            if (i == 2) call guilty()
            call omp_set_lock(lock)
            total = total + i
            call omp_unset_lock(lock)
        end do
    end subroutine
end module

program uneven
    use solver
    call omp_init_lock(lock)
    call sweep()
    print '(i0)', total
end program
