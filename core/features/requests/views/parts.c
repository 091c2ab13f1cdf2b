#include "core/features/requests/views/parts.h"

#include "core/views/caption.h"
#include "core/views/lanes/bands.h"

enum { LEAST_SHOWN_ONE_IN = 100 };

void bl_paint_parts(BlPainter *painter, BlRect box, const BlCharge *charge) {
  double left = box.x;
  for (int i = 0; charge->total_ns > 0 && i < BL_N_PARTS; i++) {
    double width = box.width * (double)charge->of[bl_request_parts[i]] / (double)charge->total_ns;
    bl_paint_rect(painter, (BlRect){left, box.y, width, box.height}, bl_path_colors[bl_request_parts[i]]);
    left += width;
  }
}

void bl_paint_part_keys(BlPainter *painter, BlRect line, const BlCharge *charge, int64_t requests) {
  bool is_painted[BL_N_PARTS] = {0};
  for (double left = line.x;;) {
    int largest = BL_N_PARTS;
    for (int part = 0; part < BL_N_PARTS; part++)
      if (!is_painted[part] && charge->of[part] > charge->total_ns / LEAST_SHOWN_ONE_IN &&
          (largest == BL_N_PARTS || charge->of[part] > charge->of[largest]))
        largest = part;
    if (largest == BL_N_PARTS)
      return;
    g_autofree char *text = g_strdup_printf("%s %s", bl_path_part_titles[largest],
                                            bl_format_duration(charge->of[largest] / requests).text);
    if (left + 14 + bl_text_width(painter, BL_FONT_SMALL, text) > line.x + line.width)
      return;
    is_painted[largest] = true;
    left = bl_caption_paint_key(painter, (BlRect){left, line.y, line.x + line.width - left + 1, line.height},
                                painter->theme->rgb[bl_path_colors[largest]], text);
  }
}

char *bl_parts_describe(const char *title, const BlCharge *charge, int64_t requests) {
  GString *text = g_string_new(title);
  for (int i = 0; i < BL_N_PARTS; i++) {
    int64_t time_ns = charge->of[bl_request_parts[i]];
    if (time_ns > 0)
      g_string_append_printf(text, "\n%s: %s (%s)", bl_path_part_titles[bl_request_parts[i]],
                             bl_format_duration(time_ns / requests).text,
                             bl_format_share(time_ns, charge->total_ns).text);
  }
  return g_string_free(text, FALSE);
}
