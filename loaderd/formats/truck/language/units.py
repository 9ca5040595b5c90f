"""The units of the rows' fields: by a field's name, or as `keyword.field` for one kind of row alone."""

_FIELDS = {
    "m": """position radius rim_radius tyre_radius width height distance range reach max_distance diameter
        thickness front_diameter back_diameter nozzle_length near far wheel_offset slidenodes.tolerance
        hooks.short_limit""",
    "kg": "mass dry_mass load_mass load_weight",
    "N": "force parking_force max_force break_force max_stress deform strength",
    "N/m": "spring rim_spring tyre_spring spring_in spring_out",
    "N·s/m": "damping rim_damping tyre_damping damping_in damping_out",
    "N·m": "torque braking_torque",
    "rpm": "rpm shift_down_rpm shift_up_rpm stall_rpm idle_rpm",
    "s": "shift_time clutch_time post_shift_time timer",
    "m/s": "max_speed min_speed split_in split_out",
    "km/h": "AntiLockBrakes.min_speed",
    "kW": "turboprops.power turboprops2.power pistonprops.power",
    "kN": "dry_thrust wet_thrust",
    "degrees": "rotation wheel_angle min_deflection max_deflection max_angle fov",
    # Pure numbers, and those whose unit depends on the row's options or is not known.
    "": """final_ratio reverse_ratio neutral_ratio forward_ratios ratios ratio inertia inertia_factor
        clutch_force max_idle_mixture min_idle_mixture parameters fraction short_bound long_bound
        precompression spring_in_progression damping_in_progression spring_out_progression
        damping_out_progression slow_in fast_in slow_out fast_out rate shorten_rate lengthen_rate shortest
        longest affect_engine factor start_delay stop_delay short_limit long_limit pulse offset size uv uv1
        uv2 speed min_length max_length area_factor beacon_colour lower upper slip fade engine_coupling
        tolerance attach_rate unused power pitch texcoords chord efficacy spring_scale damping_scale
        deform_scale strength_scale plastic friction volume surface AntiLockBrakes.force
        TractionControl.force videocamera.width videocamera.height""",
}
UNITS = {field: unit for unit, fields in _FIELDS.items() for field in fields.split()}


def unit_of(keyword: str, field: str) -> str:
    return UNITS.get(f"{keyword}.{field}", UNITS.get(field, ""))
