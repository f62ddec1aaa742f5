"""Off-screen slice and 3D views, drawn and driven by Slicer's own displayable managers."""

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy


class View:
    def __init__(self, factory, managers, style, size):
        self.renderer, self.window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.SetSize(*size)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkGenericRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        self.interactor.SetInteractorStyle(vtk.vtkInteractorStyleUser())
        self.interactor.Initialize()
        factory.SetMRMLApplicationLogic(slicer.app.applicationLogic())
        for name in managers:
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        self.managers = slicer.vtkMRMLDisplayableManagerGroup()
        self.managers.Initialize(factory, self.renderer)
        self.style = style
        style.SetDisplayableManagers(self.managers)
        style.SetInteractor(self.interactor)

    def mouse(self, event, x, y):
        """Send a VTK mouse event such as "MouseMoveEvent"; y counts from the bottom."""
        self.interactor.SetEventInformation(round(x), round(y))
        self.interactor.InvokeEvent(event)

    def grab(self):
        """Draw the view, and return it as rows of RGB pixels."""
        self.window.Render()
        capture = vtk.vtkWindowToImageFilter()
        capture.SetInput(self.window)
        capture.ReadFrontBufferOff()
        capture.Update()
        width, height, _ = capture.GetOutput().GetDimensions()
        return vtk_to_numpy(capture.GetOutput().GetPointData().GetScalars()).reshape(height, width, 3)[::-1].copy()


def _attached(logic):
    logic.SetMRMLApplicationLogic(slicer.app.applicationLogic())
    logic.SetMRMLScene(slicer.mrmlScene)
    return logic


class SliceView(View):
    MANAGERS = (
        "vtkMRMLCrosshairDisplayableManager",
        "vtkMRMLModelSliceDisplayableManager",
        "vtkMRMLSegmentationsDisplayableManager2D",
        "vtkMRMLMarkupsDisplayableManager",
    )

    def __init__(self, name="Red", orientation="Axial", size=(500, 500)):
        self.logic = _attached(slicer.vtkMRMLSliceLogic())
        self.node = self.logic.AddSliceNode(name)
        self.node.SetDefaultOrientation(orientation)
        self.node.SetOrientation(orientation)
        slicer.app.applicationLogic().GetSliceLogics().AddItem(self.logic)
        style = slicer.vtkMRMLSliceViewInteractorStyle()
        style.SetSliceLogic(self.logic)
        super().__init__(slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance(), self.MANAGERS, style, size)
        self.renderer.GetActiveCamera().ParallelProjectionOn()
        self.managers.SetMRMLDisplayableNode(self.node)
        self.logic.ResizeSliceNode(*size)
        # On the desktop a Qt widget paints the resliced image; here a 2D actor does.
        self._mapper, self._actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
        self._mapper.SetColorWindow(255)
        self._mapper.SetColorLevel(127.5)
        self._actor.SetMapper(self._mapper)
        self._actor.GetProperty().SetDisplayLocationToBackground()
        self.renderer.AddViewProp(self._actor)

    def grab(self):
        image = self.logic.GetImageDataConnection()
        self._mapper.SetInputConnection(image)
        self._actor.SetVisibility(image is not None)
        return super().grab()

    def pixel_of(self, ras):
        return np.linalg.solve(slicer.util.arrayFromVTKMatrix(self.node.GetXYToRAS()), [*ras, 1])[:2]

    def click(self, ras):
        for event in ("MouseMoveEvent", "LeftButtonPressEvent", "LeftButtonReleaseEvent"):
            self.mouse(event, *self.pixel_of(ras))

    def drag(self, start_ras, end_ras, steps=3):
        """Press at one place and release at another. Yields after each move, with the button still down."""
        start, end = self.pixel_of(start_ras), self.pixel_of(end_ras)
        self.grab()  # A point can be picked only once it has been drawn.
        self.mouse("MouseMoveEvent", *start)
        self.mouse("LeftButtonPressEvent", *start)
        for pixel in np.linspace(start, end, steps + 1)[1:]:
            self.mouse("MouseMoveEvent", *pixel)
            yield
        self.mouse("LeftButtonReleaseEvent", *end)


class ThreeDView(View):
    MANAGERS = (
        "vtkMRMLCameraDisplayableManager",
        "vtkMRMLViewDisplayableManager",
        "vtkMRMLModelDisplayableManager",
        "vtkMRMLSegmentationsDisplayableManager3D",
        "vtkMRMLMarkupsDisplayableManager",
    )

    def __init__(self, name="1", size=(500, 500)):
        self.logic = _attached(slicer.vtkMRMLViewLogic())
        self.node = self.logic.AddViewNode(name)
        slicer.app.applicationLogic().GetViewLogics().AddItem(self.logic)
        factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
        super().__init__(factory, self.MANAGERS, slicer.vtkMRMLThreeDViewInteractorStyle(), size)
        self.managers.SetMRMLDisplayableNode(self.node)
