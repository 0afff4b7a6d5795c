package imaging

import "mien/codecs"

// Cropper cuts views out of pictures, and reuses its memory. It is for one goroutine at a time.
type Cropper struct {
	// Luma is the Y plane of the last crop, valid until the next.
	Luma codecs.Plane
	u, v codecs.Plane
}

// Crop writes a view of even width and height to out, as red, green and blue planes that run from
// 0 to 255. toFrame maps a point of the view to the upright frame.
func (c *Cropper) Crop(out []byte, p *codecs.Picture, toFrame codecs.Affine, width, height int) error {
	Reshape(&c.Luma, width, height)
	Reshape(&c.u, width/2, height/2)
	Reshape(&c.v, width/2, height/2)
	toLuma := toFrame.Then(p.ToStored)
	toChroma := codecs.Scaling(2, 2).Then(toLuma).Then(codecs.Scaling(1/float64(p.ChromaX), 1/float64(p.ChromaY)))
	if err := Warp(c.Luma, p.Y, toLuma); err != nil {
		return err
	}
	if err := Warp(c.u, p.U, toChroma); err != nil {
		return err
	}
	if err := Warp(c.v, p.V, toChroma); err != nil {
		return err
	}
	c.toRGB(out, p.Colour)
	return nil
}

// Reshape gives a plane another size, in its own memory if that is enough. Its pixels are then undefined.
func Reshape(p *codecs.Plane, width, height int) {
	if cap(p.Pix) < width*height {
		p.Pix = make([]byte, width*height)
	}
	*p = codecs.Plane{Pix: p.Pix[:width*height], Width: width, Height: height, Stride: width}
}

// margin is how far a colour's level may lie below 0 before it is clamped.
const margin = 384

// clamped and stretched have the byte for each level plus margin, in pictures of full and of limited range.
var clamped, stretched = levelsFrom(0, 255), levelsFrom(16, 235)

func levelsFrom(black, white int) *[1024]byte {
	var levels [1024]byte
	span := white - black
	for i := range levels {
		levels[i] = byte(min(max(((i-margin-black)*255+span/2)/span, 0), 255))
	}
	return &levels
}

// toRGB adds to each pixel's luma what its chroma gives each colour, in whole grey levels, and
// looks the sum up in a table that clamps and scales it.
func (c *Cropper) toRGB(out []byte, colour codecs.Colour) {
	const one = 1 << 16
	levels, chromaGain := stretched, float32(219.0/224)
	if colour.FullRange {
		levels, chromaGain = clamped, 1
	}
	kr, kb := colour.Kr, colour.Kb
	red, blue := 2*(1-kr)*chromaGain*one, 2*(1-kb)*chromaGain*one
	rv, bu, gv, gu := int(red), int(blue), int(-red*kr/(1-kr-kb)), int(-blue*kb/(1-kr-kb))

	width, n := c.Luma.Width, len(c.Luma.Pix)
	for y := range c.Luma.Height {
		luma, us := c.Luma.Row(y), c.u.Row(y/2)
		vs := c.v.Row(y / 2)[:len(us)]
		r, g, b := out[y*width:][:len(luma)], out[n+y*width:][:len(luma)], out[2*n+y*width:][:len(luma)]
		for x := 0; x+1 < len(luma); x += 2 {
			const base, mask = margin*one + one/2, len(levels) - 1
			u, v := int(us[x/2])-128, int(vs[x/2])-128
			dr, dg, db := (rv*v+base)>>16, (gv*v+gu*u+base)>>16, (bu*u+base)>>16
			left, right := int(luma[x]), int(luma[x+1])
			r[x], g[x], b[x] = levels[(left+dr)&mask], levels[(left+dg)&mask], levels[(left+db)&mask]
			r[x+1], g[x+1], b[x+1] = levels[(right+dr)&mask], levels[(right+dg)&mask], levels[(right+db)&mask]
		}
	}
}
