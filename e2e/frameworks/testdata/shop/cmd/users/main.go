package main

import (
	"io"
	"net/http"
	"time"

	"github.com/acme/shop/internal/money"
	"github.com/acme/shop/internal/serve"
	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
)

type basket struct{ owner, code string }

var current *basket

func library(w http.ResponseWriter, _ *http.Request) {
	io.WriteString(w, money.Cents("12"))
}

func cart(w http.ResponseWriter, _ *http.Request) {
	io.WriteString(w, current.owner)
}

func coupon(w http.ResponseWriter, _ *http.Request) {
	io.WriteString(w, current.code)
}

func main() {
	serve.Start("users")
	r := chi.NewRouter()
	r.Use(middleware.Recoverer, middleware.Timeout(time.Minute))
	r.Get("/library", library)
	r.Get("/cart", cart)
	r.Get("/coupon", coupon)
	serve.Once(r)
}
