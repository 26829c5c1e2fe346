// Libpounet is the C library behind the Python package: go build -buildmode=c-shared.
//
// Arrays cross as pointers, which are not kept, models and jobs as handles, and all
// else as JSON. Each function returns a reply, which the caller frees with
// pounet_free, or NULL if it succeeded and has nothing to say.
package main

/*
#include <stdint.h>
#include <stdlib.h>

typedef struct { uintptr_t model; size_t quantity, dstSize, xSize; } pounet_task;
*/
import "C"

import (
	"bytes"
	"runtime/cgo"
	"slices"
	"time"
	"unsafe"

	"github.com/pounet/pounet"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/table/source"
)

func main() {}

// answer runs the work of one call, which may fail or panic, and encodes its reply.
func answer(work func() (any, error)) *C.char {
	result, err := guard(work)
	if result == nil && err == nil {
		return nil
	}
	return C.CString(string(encodeReply(result, err)))
}

func floats(start *C.double, n C.size_t) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(start)), n)
}

func lookUp[T any](handle C.uintptr_t) T { return cgo.Handle(handle).Value().(T) }

// hold returns a handle that keeps a model until pounet_release.
func hold(model *pounet.Model, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return cgo.NewHandle(model), nil
}

//export pounet_free
func pounet_free(reply *C.char) { C.free(unsafe.Pointer(reply)) }

// pounet_release lets go of a model, or cancels and lets go of a job.
//
//export pounet_release
func pounet_release(handle C.uintptr_t) *C.char {
	return answer(func() (any, error) {
		if j, ok := lookUp[any](handle).(*job); ok {
			j.cancel()
		}
		cgo.Handle(handle).Delete()
		return nil, nil
	})
}

// pounet_start starts the fit or solve that a request describes, and returns its job.
//
//export pounet_start
func pounet_start(text *C.char, values *C.double, n C.size_t) *C.char {
	return answer(func() (any, error) {
		r, err := decodeRequest(C.GoString(text), floats(values, n))
		if err != nil {
			return nil, err
		}
		train, err := r.prepare()
		if err != nil {
			return nil, err
		}
		return cgo.NewHandle(start(train)), nil
	})
}

// pounet_wait waits a little for a job, and returns its progress, any points at which it needs values and, once it has ended, its model.
//
//export pounet_wait
func pounet_wait(handle C.uintptr_t, milliseconds C.int) *C.char {
	return answer(func() (any, error) {
		j := lookUp[*job](handle)
		model, points, err := j.wait(time.Duration(milliseconds) * time.Millisecond)
		state := map[string]any{"progress": j.progress.Load(), "points": points}
		if model != nil {
			state["model"] = cgo.NewHandle(model)
		}
		return state, err
	})
}

// pounet_answer gives a job the values that it last asked for.
//
//export pounet_answer
func pounet_answer(handle C.uintptr_t, values *C.double, n C.size_t) *C.char {
	return answer(func() (any, error) {
		lookUp[*job](handle).asked.answer <- slices.Clone(floats(values, n))
		return nil, nil
	})
}

// pounet_cancel has a job end with its best model so far.
//
//export pounet_cancel
func pounet_cancel(handle C.uintptr_t) *C.char {
	return answer(func() (any, error) {
		lookUp[*job](handle).cancel()
		return nil, nil
	})
}

//export pounet_load
func pounet_load(path *C.char) *C.char {
	return answer(func() (any, error) { return hold(pounet.Load(C.GoString(path))) })
}

//export pounet_save
func pounet_save(model C.uintptr_t, path *C.char) *C.char {
	return answer(func() (any, error) { return nil, lookUp[*pounet.Model](model).Save(C.GoString(path)) })
}

//export pounet_export
func pounet_export(model C.uintptr_t, path, text *C.char, values *C.double, n C.size_t) *C.char {
	return convert(request.export, model, path, text, floats(values, n))
}

//export pounet_report
func pounet_report(model C.uintptr_t, path, text *C.char, values *C.double, n C.size_t) *C.char {
	return convert(request.report, model, path, text, floats(values, n))
}

// convert writes a file that a request makes of a model.
func convert(write func(request, *pounet.Model, string) error, model C.uintptr_t, path, text *C.char, values []float64) *C.char {
	return answer(func() (any, error) {
		r, err := decodeRequest(C.GoString(text), values)
		if err != nil {
			return nil, err
		}
		return nil, write(r, lookUp[*pounet.Model](model), C.GoString(path))
	})
}

//export pounet_read
func pounet_read(file *C.char, n C.size_t) *C.char {
	return answer(func() (any, error) {
		return hold(pounet.Read(bytes.NewReader(unsafe.Slice((*byte)(unsafe.Pointer(file)), n))))
	})
}

// pounet_write returns a model's file, which JSON puts in base 64.
//
//export pounet_write
func pounet_write(model C.uintptr_t) *C.char {
	return answer(func() (any, error) {
		var file bytes.Buffer
		err := lookUp[*pounet.Model](model).Write(&file)
		return file.Bytes(), err
	})
}

//export pounet_info
func pounet_info(model C.uintptr_t) *C.char {
	return answer(func() (any, error) { return lookUp[*pounet.Model](model).Info(), nil })
}

//export pounet_with_threads
func pounet_with_threads(model C.uintptr_t, threads C.int) *C.char {
	return answer(func() (any, error) { return hold(lookUp[*pounet.Model](model).WithThreads(int(threads)), nil) })
}

// quantities is in the order of Quantity in _library.py.
var quantities = []func(m *pounet.Model, dst, x []float64){
	(*pounet.Model).Eval, (*pounet.Model).Gradient, (*pounet.Model).Hessian, (*pounet.Model).Std, flagOutside,
}

func flagOutside(m *pounet.Model, dst, x []float64) {
	flags := make([]bool, len(dst))
	m.MarkOutside(flags, x)
	copy(dst, cloud.Map(flags, source.Indicator))
}

//export pounet_evaluate
func pounet_evaluate(model C.uintptr_t, quantity C.int, dst *C.double, dstSize C.size_t, x *C.double, xSize C.size_t) *C.char {
	return answer(func() (any, error) {
		quantities[quantity](lookUp[*pounet.Model](model), floats(dst, dstSize), floats(x, xSize))
		return nil, nil
	})
}

// pounet_evaluate_one is pounet_evaluate with fewer arguments, for a caller that repeats one task.
//
//export pounet_evaluate_one
func pounet_evaluate_one(task *C.pounet_task, dst, x *C.double) *C.char {
	return pounet_evaluate(task.model, C.int(task.quantity), dst, task.dstSize, x, task.xSize)
}

//export pounet_suggest
func pounet_suggest(model C.uintptr_t, x *C.double, size C.size_t, count C.int64_t) *C.char {
	return answer(func() (any, error) { return lookUp[*pounet.Model](model).Suggest(floats(x, size), int(count)) })
}

//export pounet_outside
func pounet_outside(model C.uintptr_t, x *C.double, size C.size_t) *C.char {
	return answer(func() (any, error) { return lookUp[*pounet.Model](model).Outside(floats(x, size)), nil })
}
