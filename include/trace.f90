! tracewrap's public interface for Fortran: `use trace`. trace.h says what each call does.
! Trailing blanks are no part of a name. The module holds only interfaces, so it adds no object to
! a link, and any compiler can make its own trace.mod from this file.
module trace
    implicit none

    interface trace_push
        subroutine trace_push_f1(name)
            character(*), intent(in) :: name
        end subroutine
    end interface

    ! Without a name, the innermost region.
    interface trace_pop
        subroutine trace_pop_f1(name)
            character(*), intent(in) :: name
        end subroutine
        subroutine trace_pop_innermost_f1()
        end subroutine
    end interface

    interface trace_mark
        subroutine trace_mark_f1(name)
            character(*), intent(in) :: name
        end subroutine
    end interface

    interface trace_thread_name
        subroutine trace_thread_name_f1(name)
            character(*), intent(in) :: name
        end subroutine
    end interface

    interface trace_counter
        subroutine trace_counter_double_f1(name, value)
            use, intrinsic :: iso_c_binding, only: c_double
            character(*), intent(in) :: name
            real(c_double), intent(in) :: value
        end subroutine
        subroutine trace_counter_float_f1(name, value)
            use, intrinsic :: iso_c_binding, only: c_float
            character(*), intent(in) :: name
            real(c_float), intent(in) :: value
        end subroutine
        subroutine trace_counter_int_f1(name, value)
            use, intrinsic :: iso_c_binding, only: c_int
            character(*), intent(in) :: name
            integer(c_int), intent(in) :: value
        end subroutine
    end interface

    interface
        subroutine trace_start() bind(c, name='trace_start_v1')
        end subroutine
        subroutine trace_stop() bind(c, name='trace_stop_v1')
        end subroutine
        subroutine trace_block_samples() bind(c, name='trace_block_samples_v1')
        end subroutine
        subroutine trace_unblock_samples() bind(c, name='trace_unblock_samples_v1')
        end subroutine
        subroutine trace_flush() bind(c, name='trace_flush_v1')
        end subroutine
        subroutine trace_finalize() bind(c, name='trace_finalize_v1')
        end subroutine
    end interface
end module
