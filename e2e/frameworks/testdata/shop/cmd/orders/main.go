package main

import (
	"github.com/acme/shop/internal/money"
	"github.com/acme/shop/internal/serve"
	"github.com/gin-gonic/gin"
)

type basket struct{ owner, code string }

var current *basket

func library(c *gin.Context) {
	c.String(200, money.Cents("12"))
}

func cart(c *gin.Context) {
	c.String(200, current.owner)
}

func main() {
	serve.Start("orders")
	r := gin.Default()
	r.GET("/library", library)
	r.GET("/cart", cart)
	r.GET("/coupon", func(c *gin.Context) {
		c.String(200, current.code)
	})
	serve.Once(r)
}
