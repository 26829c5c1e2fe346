package code

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"
)

// A reader turns Go's syntax into a routine. Sources are our own and never a
// user's, so a fault in one is a bug, and panics.
type reader struct {
	sizes    map[string]int
	classes  map[string]class
	comments []*ast.CommentGroup
}

func parse(source string, sizes map[string]int) *routine {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		panic(err)
	}
	f := file.Decls[0].(*ast.FuncDecl)
	p := reader{sizes: sizes, classes: map[string]class{"ints": index, "reals": passive}, comments: file.Comments}
	r := &routine{name: f.Name.Name, doc: p.remarks(f.Pos())}
	for _, field := range f.Type.Params.List {
		kind := nameOf(field.Type)
		c := map[string]class{"int": index, "float64": passive, "in": active, "out": active}[kind]
		for _, name := range field.Names {
			r.parameters, p.classes[name.Name] = append(r.parameters, parameter{name.Name, c, kind == "out"}), c
			if c == active {
				p.classes[name.Name+"[]"] = c
			}
		}
	}
	r.body = p.block(f.Body.List)
	return r
}

func nameOf(e ast.Expr) string { return e.(*ast.Ident).Name }

// remarks takes the comments that come before a place.
func (p *reader) remarks(before token.Pos) (text string) {
	for len(p.comments) > 0 && p.comments[0].Pos() < before {
		text, p.comments = text+p.comments[0].Text(), p.comments[1:]
	}
	return strings.TrimSpace(text)
}

func (p *reader) block(list []ast.Stmt) (body []statement) {
	for _, s := range list {
		if text := p.remarks(s.Pos()); text != "" {
			body = append(body, statement{action: remark, name: text})
		}
		body = append(body, p.statement(s)...)
	}
	return body
}

func (p *reader) statement(s ast.Stmt) []statement {
	switch s := s.(type) {
	case nil:
		return nil
	case *ast.BlockStmt:
		return p.block(s.List)
	case *ast.DeclStmt:
		return p.declaration(s.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec))
	case *ast.AssignStmt:
		return p.assignment(s)
	case *ast.RangeStmt:
		p.classes[nameOf(s.Key)] = index
		return []statement{{action: loop, name: nameOf(s.Key), value: p.term(s.X), body: p.statement(s.Body)}}
	case *ast.IfStmt:
		return []statement{{action: branch, value: p.term(s.Cond), body: p.statement(s.Body), otherwise: p.statement(s.Else)}}
	case *ast.ExprStmt:
		c := s.X.(*ast.CallExpr)
		return []statement{{action: call, name: nameOf(c.Fun), args: p.terms(c.Args...)}}
	}
	panic(fmt.Sprintf("the language has no %T", s))
}

func (p *reader) declaration(spec *ast.ValueSpec) (body []statement) {
	for i, name := range spec.Names {
		if room, ok := spec.Type.(*ast.ArrayType); ok {
			p.classes[name.Name], p.classes[name.Name+"[]"] = active, active
			body = append(body, statement{action: reserve, name: name.Name, size: max(1, int(p.term(room.Len).value))})
		} else {
			body = append(body, p.define(name.Name, passive, p.nth(spec.Values, i)))
		}
	}
	return body
}

func (p *reader) assignment(s *ast.AssignStmt) (body []statement) {
	for i, left := range s.Lhs {
		value := p.nth(s.Rhs, i)
		if s.Tok == token.DEFINE {
			c := active
			if value.class == index {
				c = index
			}
			body = append(body, p.define(nameOf(left), c, value))
			continue
		}
		next := statement{action: assign, target: p.term(left)}
		switch next.value = value.as(next.target.class); s.Tok {
		case token.ASSIGN:
		case token.ADD_ASSIGN:
			next.action = add
		default:
			next.value = apply(strings.TrimSuffix(s.Tok.String(), "="), next.target, value)
		}
		body = append(body, next)
	}
	return body
}

// nth returns one of several values, or that many places along a table's tail.
func (p *reader) nth(values []ast.Expr, n int) *term {
	first := p.term(values[0])
	if first.op != tail {
		return p.term(values[n])
	}
	at := first.args[0]
	if at.op == "+" && at.args[1].op == literal {
		at, n = at.args[0], n+int(at.args[1].value)
	}
	return &term{op: element, name: first.name, class: first.class, args: []*term{plus(at, whole(n))}}
}

func (p *reader) define(name string, c class, value *term) statement {
	p.classes[name] = c
	return statement{action: define, target: &term{op: variable, name: name, class: c}, value: value.as(c)}
}

func (p *reader) terms(list ...ast.Expr) (terms []*term) {
	for _, e := range list {
		terms = append(terms, p.term(e))
	}
	return terms
}

func (p *reader) named(op string, name ast.Expr, args ...ast.Expr) *term {
	c, known := p.classes[nameOf(name)]
	if !known {
		panic(nameOf(name) + " is not declared")
	}
	return &term{op: op, name: nameOf(name), class: c, args: p.terms(args...)}
}

func (p *reader) term(e ast.Expr) *term {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return p.term(e.X)
	case *ast.BasicLit:
		v, _ := strconv.ParseFloat(e.Value, 64) // Go's parser has checked it
		if e.Kind == token.INT {
			return whole(int(v))
		}
		return number(v)
	case *ast.Ident:
		if size, known := p.sizes[e.Name]; known {
			return whole(size)
		}
		if _, isArray := p.classes[e.Name+"[]"]; isArray {
			return p.named(array, e)
		}
		return p.named(variable, e)
	case *ast.IndexExpr:
		return p.named(element, e.X, e.Index)
	case *ast.SliceExpr:
		return p.named(tail, e.X, e.Low)
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return apply("!", p.term(e.X))
		}
		return negative(p.term(e.X))
	case *ast.BinaryExpr:
		return apply(e.Op.String(), p.terms(e.X, e.Y)...)
	case *ast.CallExpr:
		return apply(nameOf(e.Fun), p.terms(e.Args...)...)
	}
	panic(fmt.Sprintf("the language has no %T", e))
}
