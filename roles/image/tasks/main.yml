---
- name: Build the image, unless its inputs are unchanged
  lab_image:
  register: image_built
