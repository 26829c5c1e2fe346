//go:build (amd64 || arm64) && !nompi

package mpi

import (
	"slices"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

const supported = true

// open loads a library, and returns a function that finds its symbols, or gives 0.
func open(file string) (func(name string) uintptr, error) {
	// Open MPI's plug-ins look for its symbols among the global ones.
	library, err := purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	return func(name string) uintptr {
		address, _ := purego.Dlsym(library, name)
		return address
	}, err
}

// register makes the Go function behind a pointer call the C function at an address.
func register(function any, address uintptr) { purego.RegisterFunc(function, address) }

// yield lets any other thread that wants this core have it.
func yield() { _, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// nap is a time.Sleep that is not rounded up to a millisecond. A signal may cut it short.
func nap(d time.Duration) { _ = unix.Nanosleep(new(unix.NsecToTimespec(int64(d))), nil) }

func allowedCores() (cores []int) {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		return nil
	}
	for core := 0; len(cores) < set.Count(); core++ {
		if set.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores
}

// A signalAction is the kernel's struct sigaction.
type signalAction struct{ handler, flags, restorer, mask uint64 }

// onSignalStack is SA_ONSTACK.
const onSignalStack = 0x08000000

// swapAction returns a signal's action, and sets a new one unless that is nil.
func swapAction(signal unix.Signal, action *signalAction) (old signalAction) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(&old)), unsafe.Sizeof(old.mask), 0, 0)
	return old
}

// protectSignals returns a function that undoes the harm of handlers installed since.
// MPI's network layers take over signals that Go needs for its panics and for Ctrl-C,
// and those go back to Go. The other handlers stay, but move to the signal stack,
// since they would overrun a goroutine's.
func protectSignals() (repair func()) {
	needed := []unix.Signal{
		unix.SIGSEGV, unix.SIGBUS, unix.SIGFPE, unix.SIGURG, unix.SIGPIPE, unix.SIGPROF,
		unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT,
	}
	before := map[unix.Signal]signalAction{}
	for signal := unix.Signal(1); signal <= 64; signal++ {
		before[signal] = swapAction(signal, nil)
	}
	return func() {
		for signal, old := range before {
			switch now := swapAction(signal, nil); {
			case now == old:
			case slices.Contains(needed, signal):
				swapAction(signal, &old)
			default:
				now.flags |= onSignalStack
				swapAction(signal, &now)
			}
		}
	}
}
