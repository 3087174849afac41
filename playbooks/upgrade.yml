---
# The stages themselves are in roles/upgrade/tasks, which reads as a runbook.
- name: Rehearse an upgrade of Slurm
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Run the stages
      block:
        - name: Check the variables and the host
          ansible.builtin.import_role:
            name: preflight
            rolespec_validate: false
          vars:
            preflight_playbook: upgrade

        - name: Claim the name, and replace a lab that a dead run left
          lab_claim:
            name: "{{ lab_name | default(none) }}"
            state: new
          register: claimed

        - name: Clear the last run's results
          ansible.builtin.import_role:
            name: report
            tasks_from: clear
            rolespec_validate: false

        - name: Build each Slurm, and make the twins if there is a site's slurm.conf
          lab_builds:
            name: "{{ lab_name | default(none) }}"
            slurm: "{{ lab_slurm | default(none) }}"
            base: "{{ lab_base | default(none) }}"
            packages: "{{ lab_packages | default(none) }}"
            pip: "{{ lab_pip | default(none) }}"
            roles: "{{ lab_roles | default(none) }}"
            scenario: "{{ lab_scenario | default(none) }}"
            nodes: "{{ lab_nodes | default(none) }}"
            slurm_conf: "{{ lab_slurm_conf | default(none) }}"
            site_conf: "{{ lab_site_conf | default(none) }}"
            site_nodes: "{{ lab_site_nodes | default(none) }}"
            site_accounts: "{{ lab_site_accounts | default(none) }}"
            site_qos: "{{ lab_site_qos | default(none) }}"
            site_user: "{{ lab_site_user | default(none) }}"
            site_inventory: "{{ lab_site_inventory | default(none) }}"
            site_programs: "{{ lab_site_programs | default(none) }}"
            site_job: "{{ lab_site_job | default(none) }}"
          register: built

        - name: Convert the site's database, apart from the lab
          lab_conversion:
            name: "{{ lab_name | default(none) }}"
            site_db: "{{ lab_site_db | default(none) }}"
            builds: "{{ built.builds }}"
          register: converted

        - name: Start the containers on the oldest Slurm
          ansible.builtin.import_role:
            name: cluster
            rolespec_validate: false
          vars:
            cluster_image: "{{ built.builds[0].image }}"
            cluster_scenario: "{{ built.builds[0].scenario }}"
            cluster_nodes: "{{ built.nodes }}"

        - name: Apply the scenario
          ansible.builtin.import_role:
            name: scenario
            rolespec_validate: false
          vars:
            scenario_name: "{{ built.builds[0].scenario }}"
            scenario_nodes: "{{ built.nodes }}"
            scenario_cpus: "{{ built.cpus }}"
            scenario_clock: real
            scenario_roles: "{{ built.builds[0].roles }}"

        - name: Fill the cluster, upgrade it stage by stage, and check it after each
          lab_rehearsal:
            name: "{{ lab_name | default(none) }}"
            slurm_conf: "{{ lab_slurm_conf | default(none) }}"
            checks: "{{ lab_checks | default(none) }}"
            keep: "{{ lab_keep | default(none) }}"
            report_dir: "{{ lab_report_dir | default(none) }}"
            builds: "{{ built.builds }}"
            conversions: "{{ converted.conversions }}"

      rescue:
        - name: Record why the run stopped
          ansible.builtin.import_role:
            name: report
            tasks_from: stopped
            rolespec_validate: false

      always:
        - name: Remove the lab, or keep it
          lab_claim:
            name: "{{ lab_name | default(none) }}"
            state: "{{ 'kept' if preflight_variables.keep else 'absent' }}"
          when: claimed is defined and claimed is succeeded

    - name: Give the verdict
      ansible.builtin.import_role:
        name: report
        rolespec_validate: false
