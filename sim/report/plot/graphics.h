/* Cairo and Pango, loaded when the first plot is drawn. With the 30 libraries under them they take
 * longer to load than a small run takes, and a cluster's compute nodes often lack them.
 *
 * Each function that we use has a line here, so that calls read as usual. One that has none does
 * not link. */
#pragma once
#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <pango/pangocairo.h>

/* Nothing below may be called unless this succeeds. It loads them once, and is cheap after that. */
gboolean wl_graphics_load(GError **error);

typedef void (*WlGraphicsFunction)(void);
WlGraphicsFunction wl_graphics_find(const char *name);

#define WL_GRAPHICS(name) ((__typeof__(name) *)wl_graphics_find(#name))

#define cairo_arc WL_GRAPHICS(cairo_arc)
#define cairo_create WL_GRAPHICS(cairo_create)
#define cairo_curve_to WL_GRAPHICS(cairo_curve_to)
#define cairo_destroy WL_GRAPHICS(cairo_destroy)
#define cairo_fill WL_GRAPHICS(cairo_fill)
#define cairo_fill_preserve WL_GRAPHICS(cairo_fill_preserve)
#define cairo_font_options_create WL_GRAPHICS(cairo_font_options_create)
#define cairo_font_options_destroy WL_GRAPHICS(cairo_font_options_destroy)
#define cairo_font_options_set_antialias WL_GRAPHICS(cairo_font_options_set_antialias)
#define cairo_font_options_set_hint_metrics WL_GRAPHICS(cairo_font_options_set_hint_metrics)
#define cairo_font_options_set_hint_style WL_GRAPHICS(cairo_font_options_set_hint_style)
#define cairo_image_surface_create WL_GRAPHICS(cairo_image_surface_create)
#define cairo_line_to WL_GRAPHICS(cairo_line_to)
#define cairo_move_to WL_GRAPHICS(cairo_move_to)
#define cairo_new_path WL_GRAPHICS(cairo_new_path)
#define cairo_new_sub_path WL_GRAPHICS(cairo_new_sub_path)
#define cairo_paint WL_GRAPHICS(cairo_paint)
#define cairo_pdf_surface_create_for_stream WL_GRAPHICS(cairo_pdf_surface_create_for_stream)
#define cairo_pdf_surface_set_metadata WL_GRAPHICS(cairo_pdf_surface_set_metadata)
#define cairo_rectangle WL_GRAPHICS(cairo_rectangle)
#define cairo_restore WL_GRAPHICS(cairo_restore)
#define cairo_rotate WL_GRAPHICS(cairo_rotate)
#define cairo_save WL_GRAPHICS(cairo_save)
#define cairo_set_antialias WL_GRAPHICS(cairo_set_antialias)
#define cairo_set_dash WL_GRAPHICS(cairo_set_dash)
#define cairo_set_line_width WL_GRAPHICS(cairo_set_line_width)
#define cairo_set_source_rgb WL_GRAPHICS(cairo_set_source_rgb)
#define cairo_set_source_rgba WL_GRAPHICS(cairo_set_source_rgba)
#define cairo_stroke WL_GRAPHICS(cairo_stroke)
#define cairo_surface_destroy WL_GRAPHICS(cairo_surface_destroy)
#define cairo_surface_finish WL_GRAPHICS(cairo_surface_finish)
#define cairo_surface_set_device_scale WL_GRAPHICS(cairo_surface_set_device_scale)
#define cairo_surface_write_to_png_stream WL_GRAPHICS(cairo_surface_write_to_png_stream)
#define cairo_svg_surface_create_for_stream WL_GRAPHICS(cairo_svg_surface_create_for_stream)
#define cairo_translate WL_GRAPHICS(cairo_translate)
#define pango_cairo_context_set_font_options WL_GRAPHICS(pango_cairo_context_set_font_options)
#define pango_cairo_font_map_get_default WL_GRAPHICS(pango_cairo_font_map_get_default)
#define pango_cairo_show_layout WL_GRAPHICS(pango_cairo_show_layout)
#define pango_cairo_update_context WL_GRAPHICS(pango_cairo_update_context)
#define pango_context_set_language WL_GRAPHICS(pango_context_set_language)
#define pango_context_set_round_glyph_positions WL_GRAPHICS(pango_context_set_round_glyph_positions)
#define pango_font_description_free WL_GRAPHICS(pango_font_description_free)
#define pango_font_description_from_string WL_GRAPHICS(pango_font_description_from_string)
#define pango_font_description_set_absolute_size                                                   \
    WL_GRAPHICS(pango_font_description_set_absolute_size)
#define pango_font_map_create_context WL_GRAPHICS(pango_font_map_create_context)
#define pango_language_from_string WL_GRAPHICS(pango_language_from_string)
#define pango_layout_get_pixel_size WL_GRAPHICS(pango_layout_get_pixel_size)
#define pango_layout_new WL_GRAPHICS(pango_layout_new)
#define pango_layout_set_ellipsize WL_GRAPHICS(pango_layout_set_ellipsize)
#define pango_layout_set_font_description WL_GRAPHICS(pango_layout_set_font_description)
#define pango_layout_set_single_paragraph_mode WL_GRAPHICS(pango_layout_set_single_paragraph_mode)
#define pango_layout_set_text WL_GRAPHICS(pango_layout_set_text)
#define pango_layout_set_width WL_GRAPHICS(pango_layout_set_width)
