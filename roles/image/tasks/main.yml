---
- name: Build the image, unless its inputs are unchanged
  lab_image:
    name: "{{ image_lab }}"
    slurm: "{{ image_slurm }}"
    base: "{{ image_base }}"
    packages: "{{ image_packages }}"
    pip: "{{ image_pip }}"
    client: "{{ image_client }}"
  register: image_built
