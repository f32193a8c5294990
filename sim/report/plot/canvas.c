#include "report/plot/canvas.h"

#include <math.h>
#include <string.h>

#define USUAL_TEXT_SIZE 12.0
#define PNG_SCALE 1.5

void wl_canvas_colour(cairo_t *canvas, guint32 rgb)
{
    cairo_set_source_rgb(canvas, (rgb >> 16) / 255.0, (rgb >> 8 & 0xff) / 255.0,
                         (rgb & 0xff) / 255.0);
}

guint32 wl_series_colour(guint index)
{
    /* Okabe and Ito's palette for colour-blind readers, without its pale yellow. */
    static const guint32 colours[WL_SERIES_COLOURS] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                                       0xe69f00, 0x56b4e9, 0x000000};
    return colours[index % WL_SERIES_COLOURS];
}

static char *typeset(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *set = g_string_new(NULL);
    for (const char *at = valid; *at; at++) {
        if (at - valid >= 2 && g_ascii_isdigit(at[-2]) && strncmp(at - 1, " us", 3) == 0 &&
            !g_ascii_isalnum(at[2]))
            g_string_append(set, "µ");
        else
            g_string_append_c(set, *at);
    }
    return g_string_free(set, FALSE);
}

static PangoLayout *lay_out(cairo_t *canvas, const char *text, WlTextPlace place)
{
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    /* Without hinting, text is as wide in every format, and as wide as it was measured. */
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    /* Otherwise the user's locale would choose the font. */
    pango_context_set_language(context, pango_language_from_string("en"));
    pango_context_set_round_glyph_positions(context, FALSE);
    if (canvas)
        pango_cairo_update_context(canvas, context);
    PangoLayout *layout = pango_layout_new(context);
    g_object_unref(context);
    PangoFontDescription *font =
        pango_font_description_from_string(place.bold ? "Sans Bold" : "Sans");
    pango_font_description_set_absolute_size(font, (place.size > 0 ? place.size : USUAL_TEXT_SIZE) *
                                                       PANGO_SCALE);
    pango_layout_set_font_description(layout, font);
    pango_font_description_free(font);
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    g_autofree char *set = typeset(text);
    pango_layout_set_text(layout, set, -1);
    if (place.room > 0) {
        pango_layout_set_width(layout, (int)(place.room * PANGO_SCALE));
        pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_MIDDLE);
    }
    return layout;
}

void wl_canvas_text(cairo_t *canvas, const char *text, WlTextPlace place)
{
    g_autoptr(PangoLayout) layout = lay_out(canvas, text, place);
    int width = 0;
    int height = 0;
    pango_layout_get_pixel_size(layout, &width, &height);
    cairo_move_to(canvas, place.x - place.align * width, place.y - height / 2.0);
    pango_cairo_show_layout(canvas, layout);
    cairo_new_path(canvas);
}

void wl_canvas_upright_text(cairo_t *canvas, const char *text, double x, double y, double room)
{
    cairo_save(canvas);
    cairo_translate(canvas, x, y);
    cairo_rotate(canvas, -G_PI / 2);
    wl_canvas_text(canvas, text, (WlTextPlace){.align = 0.5, .room = room});
    cairo_restore(canvas);
}

double wl_canvas_text_width(cairo_t *canvas, const char *text)
{
    if (!wl_graphics_load(NULL))
        return 0;
    g_autoptr(PangoLayout) layout = lay_out(canvas, text, (WlTextPlace){0});
    int width = 0;
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width + 1;
}

void wl_canvas_line(cairo_t *canvas, double x0, double y0, double x1, double y1)
{
    cairo_move_to(canvas, x0, y0);
    cairo_line_to(canvas, x1, y1);
    cairo_stroke(canvas);
}

static cairo_status_t append_bytes(void *array, const unsigned char *bytes, unsigned int length)
{
    g_byte_array_append(array, bytes, length);
    return CAIRO_STATUS_SUCCESS;
}

WlPicture wl_picture_draw(const char *title, const char *subtitle, double height, WlDraw draw,
                          const void *subject)
{
    if (!wl_graphics_load(NULL))
        return (WlPicture){g_bytes_new(NULL, 0), g_bytes_new(NULL, 0), g_bytes_new(NULL, 0)};
    GByteArray *svg = g_byte_array_new();
    GByteArray *png = g_byte_array_new();
    GByteArray *pdf = g_byte_array_new();
    cairo_surface_t *surfaces[] = {
        cairo_svg_surface_create_for_stream(append_bytes, svg, WL_PLOT_WIDTH, height),
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)(WL_PLOT_WIDTH * PNG_SCALE),
                                   (int)(height * PNG_SCALE)),
        cairo_pdf_surface_create_for_stream(append_bytes, pdf, WL_PLOT_WIDTH, height),
    };
    /* Without a date, the same results give the same file. */
    cairo_pdf_surface_set_metadata(surfaces[2], CAIRO_PDF_METADATA_CREATE_DATE, "");
    cairo_surface_set_device_scale(surfaces[1], PNG_SCALE, PNG_SCALE);
    for (gsize i = 0; i < G_N_ELEMENTS(surfaces); i++) {
        cairo_t *canvas = cairo_create(surfaces[i]);
        double room = WL_PLOT_WIDTH - 2 * WL_PLOT_MARGIN;
        wl_canvas_colour(canvas, 0xffffff);
        cairo_paint(canvas);
        wl_canvas_colour(canvas, WL_INK);
        wl_canvas_text(canvas, title,
                       (WlTextPlace){WL_PLOT_MARGIN, 22, .room = room, .size = 15, .bold = TRUE});
        wl_canvas_colour(canvas, WL_FAINT_INK);
        wl_canvas_text(canvas, subtitle, (WlTextPlace){WL_PLOT_MARGIN, 42, .room = room});
        cairo_set_line_width(canvas, 1);
        draw(canvas, subject, height);
        cairo_destroy(canvas);
    }
    cairo_surface_write_to_png_stream(surfaces[1], append_bytes, png);
    for (gsize i = 0; i < G_N_ELEMENTS(surfaces); i++) {
        cairo_surface_finish(surfaces[i]);
        cairo_surface_destroy(surfaces[i]);
    }
    return (WlPicture){g_byte_array_free_to_bytes(svg), g_byte_array_free_to_bytes(png),
                       g_byte_array_free_to_bytes(pdf)};
}

void wl_picture_clear(WlPicture *picture)
{
    g_bytes_unref(picture->svg);
    g_bytes_unref(picture->png);
    g_bytes_unref(picture->pdf);
}

double wl_canvas_round_step(double rough)
{
    double decade = pow(10, floor(log10(rough)));
    return decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : rough > decade ? 2 : 1);
}

double wl_canvas_tick_step(double length)
{
    return wl_canvas_round_step(MAX(length, 5) / 5);
}

double wl_canvas_time_step(double length)
{
    double unit = wl_time_unit(length);
    return unit > (double)WL_SECOND ? unit * wl_canvas_round_step(length / unit / 5)
                                    : wl_canvas_tick_step(length);
}

void wl_canvas_measured(cairo_t *canvas, double x, double y, gboolean fitted)
{
    const double radius = 4.5;
    cairo_save(canvas);
    cairo_set_dash(canvas, NULL, 0, 0);
    cairo_set_line_width(canvas, 1.6);
    if (fitted) {
        wl_canvas_line(canvas, x - radius, y - radius, x + radius, y + radius);
        wl_canvas_line(canvas, x - radius, y + radius, x + radius, y - radius);
    } else {
        cairo_new_sub_path(canvas);
        cairo_arc(canvas, x, y, radius, 0, 2 * G_PI);
        cairo_stroke(canvas);
    }
    cairo_restore(canvas);
}

const char *wl_canvas_measured_name(gboolean fitted)
{
    return fitted ? "measured, fitted" : "measured, not fitted";
}
