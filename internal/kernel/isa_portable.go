//go:build !(amd64 || arm64) || purego

package kernel

func detect() isa { return portable }
