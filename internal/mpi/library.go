package mpi

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unsafe"
)

// A handle is an MPI object: a pointer in Open MPI, and a 32-bit number in MPICH.
// Either is passed in one register or stack slot, so the same calls serve both.
type handle = uintptr

// A library is a loaded MPI.
type library struct {
	path                                 string
	world, byteType, bitOr, errorsReturn handle

	initThread        func(argc, argv unsafe.Pointer, required int32, provided *int32) int32
	commSetErrhandler func(comm, handler handle) int32
	commRank          func(comm handle, rank *int32) int32
	commSize          func(comm handle, size *int32) int32
	isend             func(data *byte, n int32, kind handle, to, tag int32, comm handle, r *handle) int32
	irecv             func(data *byte, n int32, kind handle, from, tag int32, comm handle, r *handle) int32
	ibcast            func(data *byte, n int32, kind handle, root int32, comm handle, r *handle) int32
	iallreduce        func(mine, all *byte, n int32, kind, op, comm handle, r *handle) int32
	igather           func(mine *byte, n int32, kind handle, all *byte, each int32, allKind handle, root int32, comm handle, r *handle) int32
	testRequest       func(r *handle, done *int32, status *[8]uintptr) int32
	errorString       func(code int32, text *byte, length *int32) int32
	abortWorld        func(comm handle, status int32) int32
	shutDown          func() int32
}

// load opens the first of the files that it can.
func load(files []string) (*library, error) {
	var reasons []string
	for _, file := range files {
		symbol, err := open(file)
		if err == nil {
			return bind(file, symbol)
		}
		reasons = append(reasons, err.Error())
	}
	return nil, fmt.Errorf("no MPI library could be loaded:\n  %s", strings.Join(reasons, "\n  "))
}

func bind(path string, symbol func(name string) uintptr) (*library, error) {
	l := &library{path: path}
	switch {
	case symbol("ompi_mpi_comm_world") != 0:
		l.world, l.byteType = symbol("ompi_mpi_comm_world"), symbol("ompi_mpi_byte")
		l.bitOr, l.errorsReturn = symbol("ompi_mpi_op_bor"), symbol("ompi_mpi_errors_return")
	case symbol("MPIR_Dup_fn") != 0: // MPICH's mpi.h names it, so all that share its interface have it
		l.world, l.byteType, l.bitOr, l.errorsReturn = 0x44000000, 0x4c00010d, 0x58000008, 0x54000001
	default:
		return nil, fmt.Errorf("%s has the interface of neither Open MPI nor MPICH", path)
	}
	for name, function := range map[string]any{
		"MPI_Init_thread": &l.initThread, "MPI_Comm_set_errhandler": &l.commSetErrhandler,
		"MPI_Comm_rank": &l.commRank, "MPI_Comm_size": &l.commSize,
		"MPI_Isend": &l.isend, "MPI_Irecv": &l.irecv, "MPI_Ibcast": &l.ibcast,
		"MPI_Iallreduce": &l.iallreduce, "MPI_Igather": &l.igather, "MPI_Test": &l.testRequest,
		"MPI_Error_string": &l.errorString, "MPI_Abort": &l.abortWorld,
		"MPI_Finalize": &l.shutDown, //nolint:misspell // its name
	} {
		address := symbol(name)
		if address == 0 {
			return nil, fmt.Errorf("%s is too old: it has no %s", path, name)
		}
		register(function, address)
	}
	return l, nil
}

func (l *library) start() (rank, size int, err error) {
	const funnelled = 1 // the process has many threads, and one calls MPI
	var provided, r, n int32
	if code := l.initThread(nil, nil, funnelled, &provided); code != 0 {
		return 0, 0, fmt.Errorf("MPI_Init_thread returned %d", code)
	}
	err = errors.Join(l.check(l.commSetErrhandler(l.world, l.errorsReturn)), l.check(l.commRank(l.world, &r)), l.check(l.commSize(l.world, &n)))
	return int(r), int(n), err
}

func (l *library) finish() error {
	if code := l.shutDown(); code != 0 {
		return fmt.Errorf("error %d on leaving", code)
	}
	return nil
}

func (l *library) abort(status int) { l.abortWorld(l.world, int32(status)) }

// Tags keep apart the two kinds of message between a pair of ranks.
const (
	dataTag = iota
	beatTag
)

// A request is a transfer under way. MPI holds its buffers until it is done.
type request struct {
	handle  handle
	buffers runtime.Pinner
}

func (r *request) hold(buffer []byte) *byte {
	r.buffers.Pin(&buffer[0])
	return &buffer[0]
}

func (l *library) send(data []byte, to int, tag int32) (*request, error) {
	r := new(request)
	return r, l.check(l.isend(r.hold(data), int32(len(data)), l.byteType, int32(to), tag, l.world, &r.handle))
}

func (l *library) receive(data []byte, from int, tag int32) (*request, error) {
	r := new(request)
	return r, l.check(l.irecv(r.hold(data), int32(len(data)), l.byteType, int32(from), tag, l.world, &r.handle))
}

func (l *library) broadcast(data []byte, root int) (*request, error) {
	r := new(request)
	return r, l.check(l.ibcast(r.hold(data), int32(len(data)), l.byteType, int32(root), l.world, &r.handle))
}

// or gives every rank the bitwise or of all their bytes.
func (l *library) or(mine, all []byte) (*request, error) {
	r := new(request)
	return r, l.check(l.iallreduce(r.hold(mine), r.hold(all), int32(len(mine)), l.byteType, l.bitOr, l.world, &r.handle))
}

// gather gives the root every rank's bytes, which are of one length.
func (l *library) gather(mine, all []byte, root int) (*request, error) {
	r, n := new(request), int32(len(mine))
	return r, l.check(l.igather(r.hold(mine), n, l.byteType, r.hold(all), n, l.byteType, int32(root), l.world, &r.handle))
}

// test moves all transfers along, and reports whether this one is done.
func (l *library) test(r *request) (bool, error) {
	var done int32
	var status [8]uintptr // larger than any MPI_Status
	err := l.check(l.testRequest(&r.handle, &done, &status))
	if done != 0 {
		r.buffers.Unpin()
	}
	return done != 0, err
}

func (l *library) check(code int32) error {
	if code == 0 {
		return nil
	}
	var length int32
	text := make([]byte, 4096) // longer than any MPI_MAX_ERROR_STRING
	if l.errorString(code, &text[0], &length) != 0 {
		return fmt.Errorf("error %d", code)
	}
	return errors.New(string(bytes.TrimSpace(text[:length])))
}
