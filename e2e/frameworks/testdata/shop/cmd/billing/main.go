package main

import (
	"github.com/acme/shop/internal/money"
	"github.com/acme/shop/internal/serve"
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
)

type basket struct{ owner, code string }

var current *basket

func library(c echo.Context) error {
	return c.String(200, money.Cents("12"))
}

func cart(c echo.Context) error {
	return c.String(200, current.owner)
}

func coupon(c echo.Context) error {
	return c.String(200, current.code)
}

func main() {
	serve.Start("billing")
	e := echo.New()
	e.Use(middleware.Recover())
	e.GET("/library", library)
	e.GET("/cart", cart)
	e.GET("/coupon", coupon)
	serve.Once(e)
}
